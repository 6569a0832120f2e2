-- Selection: the bids on some auctions.
create stream bid from 'examples/nexmark/bid.csv';

select auction, price from bid where auction in (7, 12);
