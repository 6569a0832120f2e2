-- A standard deviation as the textbook's two loops, beside the built-in one.
def spread(xs: Vec[f64]): f64 = {
  var total = 0.0;
  for x in xs { total += x; }
  val mean = total / xs.len();
  var squares = 0.0;
  for x in xs { squares += (x - mean).pow(2); }
  (squares / xs.len()).sqrt()
}

create stream trades from 'examples/trades.csv';

select ticker, round(spread(price), 6) as by_def, round(stddev_pop(price), 6) as built_in
from trades [range 2 minutes slide 1 minute]
group by ticker
order by ticker;
