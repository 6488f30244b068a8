sunward_part(ticker models)
