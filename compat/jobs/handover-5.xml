<?xml version="1.0" encoding="UTF-8"?>
<!-- Jobs that Spring Batch 5.2 begins and chunkwise finishes. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="common/database.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job-repository id="jobRepository"/>

  <batch:job id="fromFile">
    <batch:step id="fromFile.start" next="fromFile.copy">
      <batch:tasklet ref="started"/>
    </batch:step>
    <batch:step id="fromFile.copy">
      <batch:tasklet>
        <batch:chunk reader="input" writer="tableAndFile" commit-interval="10"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="fromCursor">
    <batch:step id="fromCursor.start" next="fromCursor.copy">
      <batch:tasklet ref="started"/>
    </batch:step>
    <batch:step id="fromCursor.copy">
      <batch:tasklet>
        <batch:chunk reader="cursor" writer="tableAndFile" commit-interval="10"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="fromPages">
    <batch:step id="fromPages.start" next="fromPages.copy">
      <batch:tasklet ref="started"/>
    </batch:step>
    <batch:step id="fromPages.copy">
      <batch:tasklet>
        <batch:chunk reader="pages" writer="tableAndFile" commit-interval="10"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="started" class="org.springframework.batch.core.step.tasklet.SystemCommandTasklet"
      p:timeout="60000" p:terminationCheckInterval="20">
    <property name="command">
      <array>
        <value>sh</value>
        <value>-c</value>
        <value>echo started >> starts.txt</value>
      </array>
    </property>
  </bean>

  <bean id="input" parent="orderFile" p:resource="file:orders.csv"/>

  <bean id="cursor" class="org.springframework.batch.item.database.JdbcCursorItemReader" p:dataSource-ref="dataSource"
      p:rowMapper-ref="orderRows" p:sql="SELECT id, customer, quantity, price FROM archive ORDER BY id"/>

  <bean id="pages" class="org.springframework.batch.item.database.JdbcPagingItemReader" p:dataSource-ref="dataSource"
      p:rowMapper-ref="orderRows" p:pageSize="7">
    <property name="queryProvider">
      <bean class="org.springframework.batch.item.database.support.SqlPagingQueryProviderFactoryBean" p:dataSource-ref="dataSource"
          p:selectClause="id, customer, quantity, price" p:fromClause="archive" p:sortKey="id"/>
    </property>
  </bean>

  <bean id="tableAndFile" class="org.springframework.batch.item.support.CompositeItemWriter">
    <property name="delegates">
      <list>
        <ref bean="insertOrders"/>
        <ref bean="copy"/>
      </list>
    </property>
  </bean>

  <bean id="copy" class="org.springframework.batch.item.file.FlatFileItemWriter"
      p:resource="file:copy.csv" p:lineAggregator-ref="orderAsLine"/>
</beans>
