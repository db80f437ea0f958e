#include "agent/policy/timetable.h"

Schedule *timetable_of(const Section *section)
{
    const char *text = section_text(section, "schedule");
    const char *zone = section_text(section, "time_zone");
    g_autoptr(GError) error = NULL;
    if (!text) {
        if (zone)
            section_fault(section, "time_zone", "time_zone needs a schedule in this section");
        return NULL;
    }
    /* The zone is tried alone first, so that the error names the right line. */
    g_autoptr(Schedule) in_zone = schedule_parse("00:00", zone, &error);
    Schedule *schedule = in_zone ? schedule_parse(text, zone, &error) : NULL;
    if (!schedule)
        section_fault(section, in_zone ? "schedule" : "time_zone", "%s", error->message);
    return schedule;
}
