"""The client: everything that a poster's or a worker's program does, from a portal's URL and a key.

It keeps files, and no database. docs/programs.md shows how to use it from Python.

session      `Client`: plans an action, holds the plan to what was asked, signs it and follows it
portal       the portal's HTTP API, and the errors that the client raises
pins         the network's addresses, remembered from the first use
rules        the calls that each action may make
checking     a plan's steps, decoded and held to those rules
filling      a brief filled in from a row
journal      which task each row became
batches      which rows are still to be posted
posting      posting them exactly once, and recalling them
results      each row's task, status and accepted text
caps         limits on what an agent may spend
loop         `work`, with hires, producing, recovering, delivery, notices and state
"""
