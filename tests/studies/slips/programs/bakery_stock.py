"""How many cakes should the bakery order each morning? Solved by value iteration."""

SHELF = 6
DEMAND = {0: 0.15, 1: 0.3, 2: 0.35, 3: 0.2}
PRICE, COST, STORAGE, RENT = 7.0, 3.0, 0.5, 6.0
gamma = 0.9
tolerance = 1e-8

# model[stock][order] lists (probability, tomorrow's stock, profit)
model = {}
for stock in range(SHELF + 1):
    model[stock] = {}
    for order in range(SHELF - stock + 1):
        model[stock][order] = []
        for wanted, chance in DEMAND.items():
            sold = min(wanted, stock + order)
            left = stock + order - sold
            money = PRICE * sold - COST * order - STORAGE * left - RENT
            model[stock][order].append((chance, left, money))


def worth(stock, order, values):
    total = 0.0
    for prob, tomorrow, profit in model[stock][order]:
        total += prob * (profit + gamma * values[tomorrow])
    return total


def solve(values):
    while True:
        previous = values.copy()
        for stock in model:
            values[stock] = max(worth(stock, order, previous) for order in model[stock])
        gap = max(abs(values[stock] - previous[stock]) for stock in model)
        if gap < tolerance:
            return values


def best_orders(values):
    orders = []
    for stock in model:
        options = [worth(stock, order, values) for order in model[stock]]
        orders.append(options.index(max(options)))
    return orders


V = solve([0.0] * (SHELF + 1))
policy = best_orders(V)
for stock in model:
    print(f"{stock} in stock: order {policy[stock]}, worth {V[stock]:.2f}")
