# RM and SN are on the same keys, so two members match until the date of birth.
turns:
  - {to: menu, keys: "1"}
  - {to: account, keys: "7673150"}
  - {to: birth_date, keys: "02111996"}
  - {to: street, say: Nineteen oh seven North Oak Street}
  - {to: menu, keys: "2"}
expect: {outcome: verified, transfer: "sip:benefits@pbx.example.com"}
