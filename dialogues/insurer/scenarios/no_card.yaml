turns:
  - {to: account, say: I don't know}
  - {to: zip, keys: "02139"}
  - {to: ssn4, keys: "4071"}
  - {to: birth_date, keys: "08261949"}
  - {to: street, say: Fifty two Harbor View Road}
expect: verified
