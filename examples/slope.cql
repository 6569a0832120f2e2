-- The least-squares slope of price against size. The def takes whole rows.
def slope(rows: Vec[Trade]): f64 = {
  val shares = rows.fold(0.0, fun(total, r) = total + r.shares) / rows.len();
  val price = rows.fold(0.0, fun(total, r) = total + r.price) / rows.len();
  var together = 0.0;
  var alone = 0.0;
  for r in rows {
    together += (r.shares - shares) * (r.price - price);
    alone += (r.shares - shares).pow(2);
  }
  together / alone
}

create stream trades from 'examples/trades.csv';

select ticker, round(1000 * slope(trades), 4) as per_thousand_shares
from trades
group by ticker
order by ticker;
