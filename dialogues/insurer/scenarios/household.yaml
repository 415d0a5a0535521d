# Three members have this phone and this address. The date of birth says which one is calling.
number: "+15035550117"
turns:
  - {to: menu, keys: "1"}
  - {to: this_number, say: "Yes, please"}
  - {to: birth_date, say: "December second, nineteen sixty six", expect: accept}
  - {to: street, say: Fourteen twenty eight North Elm Street, expect: accept}
  - {to: menu, keys: "1"}
expect: {outcome: verified, account: KT48292}
