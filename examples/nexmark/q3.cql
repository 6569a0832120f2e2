-- Local item suggestion: who in Oregon, Idaho or California is selling in category 10.
create stream auction from 'examples/nexmark/auction.csv';
create stream person from 'examples/nexmark/person.csv';

select p.name, p.city, p.state, a.id as auction
from auction a join person p on a.seller = p.id
where p.state in ('OR', 'ID', 'CA') and a.category = 10;
