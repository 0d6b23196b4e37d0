"""Plans that keep within constraints: each is given a price, and the prices are searched for."""
