turns:
  - {to: menu, keys: "1"}
  - {to: account, say: I don't know}
  - {to: zip, say: Zero two one three nine}
  - {to: ssn4, keys: "4071"}
  - {to: birth_date, keys: "08261949"}
  - {to: street, say: Fifty two Harbor View Road}
  - {to: menu, keys: "2"}
expect: {outcome: verified, transfer: "sip:benefits@pbx.example.com"}
