# Has found a member's card, and guesses at the date of birth.
turns:
  - {to: menu, keys: "1"}
  - {to: account, keys: "5848291"}
  - {to: birth_date, say: "March fourth, nineteen eighty five", expect: reject}
expect: {outcome: rejected, transfer: "sip:members@pbx.example.com"}
