# The step-up before a payment. The menu of dialogue.yaml leads here with the account, and an
# adviser can send a caller here too. Passing the easier dialogue clears no failure of this one.
name: example-uk-bank-payments
locale: en-GB
greeting: Before a payment, we have two more checks.

identify:
  header: X-Account
  parts:
    - {field: sort_code, length: 6, prompt: "What is your sort code?"}
    - {field: account_number, length: 8, prompt: "And your account number?"}

questions:
  - field: payments
    kind: amount
    any_of: 3
    prompt: How much was one of your last three card payments?
  - field: code
    kind: digits
    length: 6
    prompt: We have sent a code to your mobile. What is it?
    send: {url: "http://127.0.0.1:8090/sms"}

outcomes:
  verified:
    say: Thank you.
    transfer: sip:payments@pbx.example.com

agent: sip:advisers@pbx.example.com

lookup:
  url: http://127.0.0.1:8090/customers?account={account}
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
    payments: cardPayments[?status == 'settled'].amount
