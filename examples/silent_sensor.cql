-- Sensors that have been heard from, but not in the last 30 seconds.
create stream sensors from 'examples/sensors.csv';

select sensor from sensors
except
select sensor from sensors [range 30 seconds];
