"""Write sales.csv: five made-up years of a coffee roastery, and its plan for the sixth."""

from pathlib import Path

import numpy as np
import pandas as pd

# Each product's bags a month, its price, and how strongly it follows the winter.
PRODUCTS = {
    "Espresso": (900, 12, 0.1),
    "Filter": (600, 10, 0.2),
    "Decaf": (200, 11, 0.1),
    "Iced": (300, 9, -0.6),
}
MONTHS = pd.period_range("2021-01", "2026-12", freq="M")
ELASTICITY, PROMOTION_LIFT = -1.5, 0.3

rng, tables = np.random.default_rng(0), []
for product, (level, usual_price, winter) in PRODUCTS.items():
    time = np.arange(len(MONTHS))
    price = usual_price * rng.choice([1, 0.9, 1.1], len(time), p=[0.7, 0.15, 0.15])
    promotion = rng.random(len(time)) < 0.15
    bags = level * (1 + 0.003 * time) * (1 + winter * np.cos(2 * np.pi * time / 12))
    bags *= (price / usual_price) ** ELASTICITY * (1 + PROMOTION_LIFT * promotion)
    bags *= rng.normal(1, 0.03, len(time))
    bags[(MONTHS >= "2025-03") & (MONTHS <= "2025-04")] *= 0.3
    in_stock = ~((product == "Filter") & (MONTHS == "2025-11"))
    columns = {
        "bags": pd.Series(bags * in_stock).round().astype("Int64").where(MONTHS.year < 2026),
        "price": price.round(2),
        "promotion": promotion.astype(int),
        "in_stock": in_stock.astype(int),
    }
    tables.append(pd.DataFrame({"product": product, "month": MONTHS, **columns}))
pd.concat(tables).to_csv(Path(__file__).with_name("sales.csv"), index=False)
