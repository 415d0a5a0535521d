# A health insurer's member line. Families share a phone, and many callers have no card at hand.
name: example-insurer
locale: en-US
greeting: Welcome to Cedar Health member services.

menu:
  prompt: For English press one. For Spanish press two.
  options:
    - {key: 1}
    - {key: 2, transfer: "sip:espanol@pbx.example.com"}

identify:
  kind: code
  pattern: AA99999
  prompt: What is your member ID?
  help: It is the two letters and five digits on the front of your card. Or say, I don't know.
  # A household's phone finds all its members, and the questions tell them apart.
  calling_number: phone
  search:
    - {field: zip, kind: digits, length: 5, prompt: "What is your zip code?"}
    - {field: ssn4, kind: digits, length: 4, prompt: "And the last four of your social?"}

questions:
  - {field: birth_date, kind: date, prompt: "What is your date of birth?"}
  - {field: street, kind: address, prompt: "What is your street address?"}

outcomes:
  verified:
    say: Thank you. You are verified.
    menu:
      prompt: For claims, say claims or press one. For your benefits, say benefits or press two.
      options:
        - {key: 1, say: [claim, claims], transfer: "sip:claims@pbx.example.com"}
        - {key: 2, say: [benefits, coverage], transfer: "sip:benefits@pbx.example.com"}

agent: sip:members@pbx.example.com
