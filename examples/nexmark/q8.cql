-- Monitor new users: people who open an auction within a minute of joining.
create stream auction from 'examples/nexmark/auction.csv';
create stream person from 'examples/nexmark/person.csv';

istream(select p.id, p.name, a.reserve
        from person [range 1 minute] p join auction [range 1 minute] a on a.seller = p.id);
