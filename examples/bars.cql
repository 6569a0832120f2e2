-- One-minute price bars for each ticker, with the volume-weighted average price.
create stream trades from 'examples/trades.csv';

select ticker,
       first(price) as open, max(price) as high, min(price) as low, last(price) as close,
       sum(shares) as volume, round(sum(price * shares) / sum(shares), 4) as vwap
from trades [range 1 minute slide 1 minute]
group by ticker
order by ticker;
