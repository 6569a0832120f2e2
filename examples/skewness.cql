-- How lopsided the sizes of the last 50 trades are. The def makes four passes; the plan, one.
def mean(xs) = xs.fold(0.0, fun(total, x) = total + x) / xs.len();

def moment(xs, k) = {
  val centre = mean(xs);
  var total = 0.0;
  for x in xs { total += (x - centre).pow(k); }
  total / xs.len()
}

def skewness(xs: Vec[f64]): f64 = { moment(xs, 3) / moment(xs, 2).pow(1.5) }

create stream trades from 'examples/trades.csv';

select round(skewness(shares), 4) as skewness from trades [rows 50 slide 25];
