"""Twilio Programmable Voice: signed webhooks, and audio by Media Streams."""
