# A British bank that stores no profile here: each call asks the bank's CRM.
# `python crm.py` runs a stand-in for it, and says which variables to set.
name: example-uk-bank
locale: en-GB
greeting: Welcome to Thornbury Bank.

identify:
  calling_number: mobile
  parts:
    - {field: sort_code, length: 6, prompt: "What is your sort code?"}
    - {field: account_number, length: 8, prompt: "And your account number?"}

questions:
  - {field: birth_date, kind: date, prompt: "What is your date of birth?"}
  - field: payments
    kind: amount
    any_of: 3
    prompt: How much was one of your last three card payments?

outcomes:
  verified:
    say: Thank you. You have passed security.

agent: sip:advisers@pbx.example.com

lookup:
  url: http://127.0.0.1:8090/customers?account={account}
  by_number: http://127.0.0.1:8090/customers?number={number}
  oauth:
    token_url: http://127.0.0.1:8090/token
    client_id: hotline
    client_secret_env: CRM_SECRET
    scope: customers.read
  headers:
    X-Channel: telephone
  records: data
  map:
    account: join('', [account.sortCode, account.number])
    birth_date: person.dateOfBirth
    payments: cardPayments[?status == 'settled'].amount
