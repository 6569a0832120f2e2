-- Highest bid: the highest bids of each two minutes.
create stream bid from 'examples/nexmark/bid.csv';

select auction, bidder, price
from bid [range 2 minutes slide 2 minutes]
where price = (select max(price) from bid [range 2 minutes slide 2 minutes]);
