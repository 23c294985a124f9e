#include "settings/machine_choice.h"

#include "settings/plugin_settings.h"

enum status machine_choice_open(const struct machine_choice *choice, struct plugins *plugins,
                                struct settings *settings, struct error *error)
{
    struct settings_origin origin;

    for (size_t i = 0; i < choice->plugins.count; i++)
        TRY(plugins_load(plugins, choice->plugins.items[i], error));
    TRY(settings_load_origin(&origin, choice->name, plugins, error));
    *settings = origin.described;
    for (size_t i = 0; i < choice->assignments.count; i++)
        TRY(settings_assign(settings, choice->assignments.items[i], error));
    return STATUS_OK;
}

enum status machine_choice_load(const struct machine_choice *choice, struct settings *settings,
                                struct error *error)
{
    struct plugins plugins = { 0 };
    enum status status = machine_choice_open(choice, &plugins, settings, error);

    if (status == STATUS_OK) {
        status = settings_check(settings, error);
        settings_forget_plugins(settings);
    }
    plugins_close(&plugins);
    return status;
}
