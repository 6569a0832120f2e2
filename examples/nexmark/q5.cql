-- Hot items: the auctions with the most bids in the last two minutes, each minute.
create stream bid from 'examples/nexmark/bid.csv';

select auction, count(*) as bids
from bid [range 2 minutes slide 1 minute]
group by auction
qualify rank() over (order by count(*) desc) = 1
order by auction;
