name: signs
data: decided.csv
label: y
known: [region]
sources: {a: 1, b: 2, c: 3}
loss: {yes: 90, no: 90}
