break hca_modify_qp
continue
print wanted->state
next
delete
watch modifies
continue
monitor time
delete
continue
