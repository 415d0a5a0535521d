turns:
  - {to: menu, keys: "1"}
  - {to: account, say: "R, M as in Mike, seven three one five zero"}
  - {to: read_back, say: "Yes, that's right"}
  - {to: birth_date, say: "August twenty sixth, nineteen forty nine", expect: accept}
  - {to: street, say: Fifty two Harbor View Road, expect: accept}
  - {to: menu, say: It's about a claim}
expect: {outcome: verified, transfer: "sip:claims@pbx.example.com"}
