turns:
  - {to: menu, keys: "2"}
expect: {outcome: inconclusive, reason: left_at_menu, transfer: "sip:espanol@pbx.example.com"}
