-- Currency conversion: each bid, in euros.
create stream bid from 'examples/nexmark/bid.csv';

select auction, bidder, round(0.908 * price, 2) as euros from bid;
