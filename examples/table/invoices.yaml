# Which checks are worth running before a supplier's invoice is paid?
# The invoices are synthetic: make_cases.py wrote them.
name: invoices
task: Decide whether a supplier's invoice should be paid.

data: cases.csv     # past invoices, with what every check found
label: outcome      # the right answer, as it turned out
id: invoice
# cluster: supplier # set this where one supplier's invoices tend to go wrong together
scenario: category  # accuracy is also reported for each
stake: amount       # multiplies the penalties

# The checks and their prices. An empty cell is a check that was paid for and gave no answer.
sources:
  bank_changed: {cost: 0.20, description: Whether the bank account differs from the last invoice's}
  order_match: {cost: 0.30, group: purchasing, description: The invoice against its purchase order}
  days_late: {cost: 0.40, group: purchasing, description: How late the delivery was}
  call_supplier: {cost: 9, description: A call to the supplier on the number we hold}
  count_stock: {cost: 14, description: A count of the goods in the warehouse}
  credit_score: {cost: 6, description: The supplier's credit report}

# A fee that is paid once for an invoice, however many checks of the group are run.
groups:
  purchasing: 0.50

# What choosing each label costs when it is wrong, as a share of the amount.
loss:
  approve: 1.0      # a bad invoice is paid, and the money is gone
  reject: 0.3       # a good invoice is refused: late fees and a sore supplier
  review: 0.12      # a person looks into it

fallback: review    # the safe choice; no invoice has it as its right answer
