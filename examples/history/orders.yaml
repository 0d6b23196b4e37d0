# Could a shop screen its orders more cheaply than it does today?
# The orders are synthetic: make_orders.py wrote them.
name: orders
task: Decide whether to ship an order, or to block it as fraud.

data: orders.csv
id: order
today: decided      # what the shop did; an empty cell is then a check that it did not run
label: outcome      # what would have been right; never found out for a blocked order
volume: 240000      # orders a year

sources:
  device: {cost: 0.10, description: Whether the customer has used this device before}
  address: {cost: 1.20, description: The delivery address against the card's}
  phone_call: {cost: 3, description: A call to the number on the account}

loss:
  ship: 120         # a fraudulent order is shipped
  block: 25         # a good order is lost
