name: parcels
data: parcels.csv
id: id
label: outcome
stake: value
cluster: customer
sources:
  scan: {cost: 0.1}
  distance: {cost: 1.5, group: courier}
groups: {courier: 0.25}
loss: {refund: 40, deny: 90}
