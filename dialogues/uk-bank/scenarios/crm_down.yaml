lookup: [{status: 503}]
turns:
  - {to: sort_code, keys: "404784"}
  - {to: account_number, keys: "55779911"}
expect: {outcome: error, transfer: "sip:advisers@pbx.example.com"}
