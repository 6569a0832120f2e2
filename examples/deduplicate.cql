-- Each order once. One that has not been seen for a minute is forgotten, which bounds memory.
create stream orders from 'examples/orders.csv';

istream(select distinct id, item, quantity from orders [range 1 minute]);
