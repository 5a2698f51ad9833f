/* Fills, indexes, changes and queries a database in memory, and prints every row. */
#include "sqlite3.h"
#include <stdio.h>

static const char workload[] =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, bucket INT, name TEXT, data BLOB);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
    "  INSERT INTO t SELECT i, i * 7919 % 101, printf('%x-%d', i * 31, i), zeroblob(i % 900) FROM n;"
    "CREATE INDEX by_name ON t(name, bucket);"
    "SELECT count(*), sum(id) FROM t;"
    "BEGIN; DELETE FROM t WHERE id % 3 = 0; ROLLBACK;"
    "UPDATE t SET name = upper(name) || bucket WHERE bucket < 40;"
    "DELETE FROM t WHERE id % 7 = 0;"
    "SELECT bucket, count(*), min(name), sum(length(data)) FROM t GROUP BY 1 ORDER BY 3 LIMIT 20;"
    "SELECT count(*) FROM t a JOIN t b ON a.id = b.bucket WHERE b.name LIKE '%a%1';"
    "SELECT id, sum(bucket) OVER (ORDER BY name ROWS 5 PRECEDING) FROM t ORDER BY 2, 1 LIMIT 20;"
    "SELECT json_group_array(json_object('id', id, 'at', date(id * 9e4, 'unixepoch')))"
    "  FROM t WHERE id < 20;"
    "VACUUM; PRAGMA integrity_check;";

static int print_row(void *unused, int count, char **values, char **names) {
  for (int i = 0; i < count; i++)
    printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
  return 0;
}

int main(void) {
  sqlite3 *db;
  int failed = sqlite3_open(":memory:", &db) || sqlite3_exec(db, workload, print_row, 0, 0);
  if (failed)
    fprintf(stderr, "%s\n", sqlite3_errmsg(db));
  sqlite3_close(db);
  return failed;
}
