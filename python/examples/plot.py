"""plot.py [PICTURE]: from a pandas frame to a plot of each sensor's moving mean and range."""

import sys

import cql
import matplotlib.dates as dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

times = pd.date_range("2024-07-01", periods=24 * 60, freq="min")
day = -np.cos(np.linspace(0, 2 * np.pi, len(times)))
noise = np.random.default_rng(1)
readings = pd.concat(
    pd.DataFrame({"ts": times, "sensor": name, "celsius": noise.normal(mean + swing * day, 0.5)})
    for name, mean, swing in [("roof", 21, 7), ("cellar", 11, 1)]
).sort_values("ts")

hours = cql.query(
    """select sensor, min(celsius) as low, avg(celsius) as mean, max(celsius) as high
       from readings [range 1 hour slide 10 minutes] group by sensor""",
    readings=readings,
).to_pandas()

figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
for sensor, rows in hours.groupby("sensor"):
    axes.plot(rows["_time"], rows["mean"], label=sensor)
    axes.fill_between(rows["_time"], rows["low"], rows["high"], alpha=0.2)
axes.set(title="The last hour's mean and range, every ten minutes", ylabel="°C")
axes.xaxis.set_major_formatter(dates.DateFormatter("%H:%M"))
axes.legend()
if len(sys.argv) > 1:
    figure.savefig(sys.argv[1])
else:
    plt.show()
