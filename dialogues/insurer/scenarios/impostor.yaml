# Knows one member's date of birth and another's address, and both are on these keys.
turns:
  - {to: account, keys: "7673150"}
  - {to: birth_date, keys: "02111996", expect: accept}
  - {to: street, say: Fifty two Harbor View Road, expect: reject}
expect: {outcome: rejected, transfer: "sip:members@pbx.example.com"}
