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
  - field: memorable_word
    kind: phrase
    characters: 2
    prompt: "From your memorable word, please give these letters:"

outcomes:
  verified:
    say: Thank you. You have passed security.
    menu:
      prompt: For your balance, say balance or press one. To make a payment, say payment or press two.
      options:
        - {key: 1, say: [balance], transfer: "sip:balance@pbx.example.com"}
        - {key: 2, say: [payment], dialogue: example-uk-bank-payments}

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
    memorable_word: security.memorableWord
