-- Average selling price by seller, over each seller's last ten closed auctions.
create stream auction from 'examples/nexmark/auction.csv';
create stream bid from 'examples/nexmark/bid.csv';
create stream closing from 'examples/nexmark/closing.csv';

create stream sale as
rstream(select a.seller, a.category, max(b.price) as price
        from closing [now] c
        join auction a on a.id = c.auction
        join bid b on b.auction = c.auction
        group by a.id, a.seller, a.category);

istream(select seller, round(avg(price), 2) as average
        from sale [partition by seller rows 10]
        group by seller);
