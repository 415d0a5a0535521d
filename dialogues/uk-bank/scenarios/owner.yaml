lookup: ../crm.yaml
voice: en_GB-cori-high
turns:
  - {to: sort_code, keys: "404784"}
  - {to: account_number, keys: "55779911"}
  - {to: birth_date, say: "The twenty first of June, nineteen seventy nine", expect: accept}
  - {to: memorable_word, pick: {of: lantern, input: keys}, expect: accept}
  - {to: menu, say: "My balance, please"}
expect: {outcome: verified, transfer: "sip:balance@pbx.example.com"}
