# Has an old receipt, for the fourth payment back.
lookup: ../crm.yaml
turns:
  - {to: sort_code, keys: "404784"}
  - {to: account_number, keys: "55779911"}
  - {to: birth_date, keys: "21061979", expect: accept}
  - {to: payments, keys: "23075#", expect: reject}
expect: rejected
