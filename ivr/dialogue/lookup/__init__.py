"""Fetches profiles from the integrator's CRM during the call."""
