# RM and SN are on the same keys, so two members match until the date of birth.
turns:
  - {to: account, keys: "7673150"}
  - {to: birth_date, keys: "02111996"}
  - {to: street, say: Nine oh seven Maple Avenue}
expect: verified
