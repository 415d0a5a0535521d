# Two customers share this mobile. One of them passes, and then asks to make a payment.
lookup: ../crm.yaml
number: "07700900123"
turns:
  - {to: this_number, keys: "1"}
  - {to: birth_date, keys: "21061979"}
  - {to: memorable_word, pick: {of: lantern, input: keys}}
  - {to: menu, keys: "2"}
  - {to: payments, say: Twelve pounds thirty five, expect: accept}
  - {to: code, do: key_code, expect: accept}
expect: {outcome: verified, transfer: "sip:payments@pbx.example.com"}
