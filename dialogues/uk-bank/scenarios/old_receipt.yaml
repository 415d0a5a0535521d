# Someone close to the owner passes the first check, but knows only the fourth payment back.
lookup: ../crm.yaml
number: "07700900123"
turns:
  - {to: this_number, keys: "1"}
  - {to: birth_date, keys: "21061979"}
  - {to: memorable_word, pick: {of: lantern, input: keys}}
  - {to: menu, keys: "2"}
  - {to: payments, keys: "23075#", expect: reject}
expect: {outcome: rejected, transfer: "sip:advisers@pbx.example.com"}
