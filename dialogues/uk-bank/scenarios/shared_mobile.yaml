lookup: ../crm.yaml
number: "07700900123"
turns:
  - {to: this_number, keys: "1"}
  - {to: birth_date, keys: "29121983"}
  - {to: payments, keys: "4720#"}
expect: verified
