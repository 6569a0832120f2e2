-- A market maker: sell to each bid for IBM that meets the last ask.
-- market_maker.brooklet is its twin, written as operators.
create stream bids from 'examples/bids.csv';
create stream asks from 'examples/asks.csv';

rstream(select bids.price as bid, asks.price as ask
        from bids [now], asks [partition by ticker rows 1]
        where bids.ticker = 'IBM' and asks.ticker = bids.ticker and bids.price >= asks.price);
