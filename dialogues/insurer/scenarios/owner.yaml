turns:
  - {to: account, say: "R, M, seven three one five zero"}
  - {to: read_back, say: "Yes, that's right"}
  - {to: birth_date, say: "August twenty sixth, nineteen forty nine", expect: accept}
  - {to: street, say: Fifty two Harbor View Road, expect: accept}
expect: verified
