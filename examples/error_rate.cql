-- The share of the last minute's requests that failed, looked at every 30 seconds.
create stream requests from 'examples/requests.jsonl';

select count(*) as requests, round(100 * avg(status >= 500), 1) as percent_failed
from requests [range 1 minute slide 30 seconds]
having avg(status >= 500) > 0.1;
