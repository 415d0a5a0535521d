# What the bank's CRM replies. The scenarios read this file, and so does crm.py.
- when: {account: "40478455779911"}
  body:
    data:
      - &priya
        account: {sortCode: 40-47-84, number: "55779911"}
        person: {dateOfBirth: "1979-06-20T23:00:00Z"}
        security: {memorableWord: lantern}
        cardPayments:
          - {amount: 15.99, status: pending}
          - {amount: 84.50, status: settled}
          - {amount: 12.35, status: settled}
          - {amount: 61.00, status: settled}
          - {amount: 230.75, status: settled}
- when: {account: "40478400310410"}
  body:
    data:
      - &tom
        account: {sortCode: 40-47-84, number: "00310410"}
        person: {dateOfBirth: "1983-12-29T00:00:00Z"}
        security: {memorableWord: harbour}
        cardPayments:
          - {amount: 47.20, status: settled}
- when: {number: "+447700900123"}
  body:
    data: [*priya, *tom]
