-- The two most traded tickers of each two minutes.
create stream trades from 'examples/trades.csv';

select ticker, sum(shares) as volume
from trades [range 2 minutes slide 2 minutes]
group by ticker
order by volume desc
limit 2;
