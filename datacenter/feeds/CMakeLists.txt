sunward_part(feeds formats web)
sunward_declare(feeds services.c service_declarers.h "( )([a-z_]+_declare)"
                "bool NAME(Feed *feed, const char *path, GError **error)")
sunward_declare(feeds services.c service_fetchers.h "( )([a-z_]+_fetch)" "void NAME(Fetch *fetch)")
